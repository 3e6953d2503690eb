"""Offer several servers' events at one address: python proxy.py ADDRESS SERVER..."""

import sys

import zmq

context = zmq.Context()
servers, subscribers = context.socket(zmq.XSUB), context.socket(zmq.XPUB)
servers.rcvhwm = subscribers.sndhwm = 100_000
subscribers.bind(sys.argv[1])
for address in sys.argv[2:]:
    servers.connect(address)
zmq.proxy(servers, subscribers)
