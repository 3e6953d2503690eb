"""A client of the server in plain pyzmq."""

import json

import zmq


def dealer():
    client = zmq.Context.instance().socket(zmq.DEALER)
    client.linger, client.rcvtimeo, client.sndtimeo = 0, 30_000, 30_000
    return client


def send(client, stream, seq, audio, sample_rate=16_000, **more):
    header = {"stream": stream, "seq": seq, "sample_rate": sample_rate, **more}
    client.send_multipart([json.dumps(header).encode(), bytes(audio)])
