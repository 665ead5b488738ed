"""Assignments with data for each student: create them, grade them, and return feedback."""
