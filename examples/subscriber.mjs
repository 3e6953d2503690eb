// Print each utterance: npm install zeromq, then node subscriber.mjs [ADDRESS].
import { Subscriber } from "zeromq";

const socket = new Subscriber();
socket.subscribe("utterance/");
socket.connect(process.argv[2] ?? "tcp://127.0.0.1:5556");
for await (const [frame] of socket) {
  const event = JSON.parse(frame.subarray(frame.indexOf(" ") + 1));
  console.log(event.start.toFixed(2), event.emotion);
}
