import { retryDelay, serverIsBack } from "./recovery";

export type Connection = "connecting" | "live" | "reconnecting" | "gone" | "forbidden";

export interface Watcher<Answer> {
  /** The next question. The server answers each one once, when it has news or has waited long enough. */
  ask(): unknown;
  /** The next question is sent when this has finished, so a slow page is never flooded. */
  answer(answer: Answer): void | Promise<void>;
  connection?(state: Connection): void;
}

/** Only this is final. A socket that has lost its rights tries again, since a change of password gives a new cookie. */
const GONE = 4404;
/** The server answers within 10 s, so a longer silence is a dead connection, as after a laptop's sleep. */
const SILENCE_MS = 25_000;

/** Hold a conversation over a websocket that reconnects by itself. Returns the function that ends it. */
export function watchSocket<Answer>(path: string, watcher: Watcher<Answer>): () => void {
  let socket: WebSocket | null = null;
  let timer: number | undefined;
  let failures = 0;

  function hangUp() {
    clearTimeout(timer);
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    socket = null;
  }

  function retry() {
    hangUp();
    watcher.connection?.("reconnecting");
    timer = window.setTimeout(connect, retryDelay(failures++));
  }

  function connect() {
    const opened = new WebSocket(`${location.origin.replace(/^http/, "ws")}${path}`);
    const ask = () => {
      if (socket !== opened) return;
      opened.send(JSON.stringify(watcher.ask()));
      clearTimeout(timer);
      timer = window.setTimeout(retry, SILENCE_MS);
    };
    socket = opened;
    timer = window.setTimeout(retry, SILENCE_MS);
    opened.onopen = () => {
      watcher.connection?.("live");
      ask();
    };
    opened.onmessage = async (message) => {
      clearTimeout(timer);
      if (failures > 0) serverIsBack();
      failures = 0;
      await watcher.answer(JSON.parse(message.data));
      ask();
    };
    opened.onclose = ({ code }) => {
      if (code !== GONE) return retry();
      hangUp();
      watcher.connection?.("gone");
    };
  }

  watcher.connection?.("connecting");
  connect();
  return hangUp;
}
