"""The subcommands of `hoofprint`: each a dataclass of its options, with `run`. Heavy imports wait until then."""
