// The socket to the server. It notices when the server goes quiet, and reconnects.

import { menu } from "./menu.js";

const LONGEST_RETRY = 3000; // milliseconds
const MOST_MISSED_BEATS = 2;

export class Connection {
  #socket = null;
  #greeting = null;
  #retry = null;
  #failures = 0;
  #missedBeats = 0;

  /** `handlers` has a function for each type of message, and `dropped`. */
  constructor(handlers) {
    this.handlers = handlers;
    setInterval(() => this.#beat(), 1000 * menu.heartbeat);
  }

  /** Start afresh with a request that joins a seat or sets up a table. */
  connect(greeting) {
    this.close();
    [this.#greeting, this.#missedBeats] = [greeting, 0];
    const address = new URL("api/socket", location.href).href.replace(/^http/, "ws");
    this.#socket = new WebSocket(address);
    this.#socket.onopen = () => this.send(greeting);
    this.#socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    this.#socket.onclose = () => this.#drop();
  }

  /** Whether the request went out. */
  send(request) {
    const open = this.#socket?.readyState === WebSocket.OPEN;
    if (open) this.#socket.send(JSON.stringify(request));
    return open;
  }

  #receive(message) {
    this.#missedBeats = 0;
    if (message.type === "seated") {
      const { token, window } = message;
      [this.#greeting, this.#failures] = [{ type: "join", token, window }, 0];
    } else if (message.type === "dismissed") {
      this.close();
    }
    this.handlers[message.type]?.(message);
  }

  // Beats are counted rather than timed, since a browser slows the timers of a hidden tab.
  #beat() {
    if (!this.#socket) return;
    if (this.#missedBeats++ < MOST_MISSED_BEATS) this.send({ type: "ping" });
    else this.#drop();
  }

  #drop() {
    this.close();
    this.handlers.dropped();
    const wait = Math.min(250 * 2 ** this.#failures++, LONGEST_RETRY);
    this.#retry = setTimeout(() => this.connect(this.#greeting), wait);
  }

  /** Hang up, and do not reconnect. */
  close() {
    clearTimeout(this.#retry);
    if (!this.#socket) return;
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = null;
  }
}
