"""Compiled card counting, which turns `compact` observations into inputs for the networks."""
