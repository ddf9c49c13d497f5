"""Versioning datasets with DVC. `repository.py` alone imports DVC."""
