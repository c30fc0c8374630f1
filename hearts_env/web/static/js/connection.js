// The socket to the server. It reconnects when it drops, and keeps the seat's token for a reload.

import { recall, store } from "./settings.js";

const LONGEST_RETRY = 3000;
const STORAGES = ["sessionStorage", "localStorage"]; // this tab's seat, or else the latest

export class Connection {
  #socket = null;
  #retry = null;
  #failures = 0;

  /** `handlers` has a function for each type of message, and `dropped`. */
  constructor(handlers) {
    this.handlers = handlers;
    this.invited = location.hash.length > 1;
    this.token = STORAGES.map((storage) => recall(storage, "seat")).find(Boolean);
    if (this.invited) {
      this.#keep(location.hash.slice(1));
      history.replaceState(null, "", location.pathname); // so that nobody shares it by mistake
    }
  }

  resume() {
    this.connect({ type: "join", token: this.token });
  }

  connect(greeting) {
    this.#disconnect();
    const address = new URL("api/socket", location.href).href.replace(/^http/, "ws");
    const socket = (this.#socket = new WebSocket(address));
    socket.onopen = () => this.send(greeting);
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      if (message.type === "seated") {
        this.#failures = 0;
        this.#keep(message.token);
        greeting = { type: "join", token: message.token };
      } else if (message.type === "dismissed") {
        this.#disconnect();
        if (message.reason === "gone") this.#keep(null);
      }
      this.handlers[message.type](message);
    };
    socket.onclose = () => {
      this.handlers.dropped();
      const wait = Math.min(250 * 2 ** this.#failures++, LONGEST_RETRY);
      this.#retry = setTimeout(() => this.connect(greeting), wait);
    };
  }

  /** Whether the request went out. */
  send(request) {
    const open = this.#socket?.readyState === WebSocket.OPEN;
    if (open) this.#socket.send(JSON.stringify(request));
    return open;
  }

  #disconnect() {
    clearTimeout(this.#retry);
    if (!this.#socket) return;
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = null;
  }

  #keep(token) {
    this.token = token;
    for (const storage of STORAGES) store(storage, "seat", token);
  }
}
