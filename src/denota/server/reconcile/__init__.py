"""The Reconciliation Service API, for OpenRefine."""
