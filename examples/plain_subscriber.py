"""Print each utterance, with nothing but pyzmq: python plain_subscriber.py [ADDRESS]."""

import json
import sys

import zmq

socket = zmq.Context().socket(zmq.SUB)
socket.subscribe("utterance/")
socket.connect(sys.argv[1] if len(sys.argv) > 1 else "tcp://127.0.0.1:5556")
while True:
    event = json.loads(socket.recv().partition(b" ")[2])
    print(f"{event['start']:.2f} {event['emotion']}", flush=True)
