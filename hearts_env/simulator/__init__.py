"""The one class that steps tables and their opponents, and the thin classes over it."""
