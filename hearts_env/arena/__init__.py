"""Measuring policies on duplicate deals."""
