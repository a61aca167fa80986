"""Expressed emotion in a five-minute speech sample: whom each sentence is about, its code, and the ratings."""
