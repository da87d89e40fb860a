"""One module per subcommand of `mobcore`."""
