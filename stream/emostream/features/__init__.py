"""The incremental feature stage: any cutting of the audio gives the same numbers."""
