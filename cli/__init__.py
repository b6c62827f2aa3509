"""The `affectory` command. Each command imports its workflow when it runs, so that all start quickly."""
