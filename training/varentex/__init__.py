"""VarenTex: our horse in many coats and lights, pictured from several sides. `docs/equinegs.md` describes it."""
