"""Lectures: a chapter's markup gives a lecture notebook, which is presented or exported."""
