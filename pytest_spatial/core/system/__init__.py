"""What the package needs of the machine: files, imports, secrets and its own installation."""
