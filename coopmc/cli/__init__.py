"""The command line: a module a command, each a thin layer over `coopmc.api`."""
