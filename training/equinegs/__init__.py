"""Training EquineGS on VarenTex. `docs/equinegs.md` gives the recipe."""
