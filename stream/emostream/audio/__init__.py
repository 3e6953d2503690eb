"""Getting samples: microphones, files and pipes, brought to mono at 16 kHz."""
