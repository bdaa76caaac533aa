"""EquineGS: a whole avatar from what a few pictures showed, in one pass. `docs/equinegs.md` describes it."""
