// The network's errors, as causes that a user can act on.
import { codeOf, messageOf } from "../base/problem.ts";
import { HttpProblem } from "./messages.ts";

const SILENCES: Record<string, string> = {
  ECONNREFUSED: "connection refused",
  ENOTFOUND: "no such host",
  EAI_AGAIN: "the host's name could not be looked up",
  EHOSTUNREACH: "no route to the host",
  ENETUNREACH: "no route to the host",
  ETIMEDOUT: "the connection timed out",
  ABORT_ERR: "the connection timed out",
  ECONNRESET: "the server closed the connection",
  EPIPE: "the server closed the connection",
  UND_ERR_SOCKET: "the server closed the connection",
};

export function toHttpProblem(error: unknown, answered: boolean, proxied: boolean): HttpProblem {
  if (error instanceof HttpProblem) return error;
  const code = codeOf(error) ?? "";
  const message = messageOf(error);
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) {
    return new HttpProblem(
      `untrusted TLS certificate (${message.split(/[:;]/, 1)[0]})`,
      "lasting",
      "Name its authority in NODE_EXTRA_CA_CERTS, or set http.verifyTls: false.",
    );
  }
  if (code.startsWith("ERR_SSL") || code === "EPROTO")
    return new HttpProblem(`TLS failed (${code})`, "transient", "Does the server speak https on this port?");
  if (code === "UND_ERR_HEADERS_OVERFLOW") return new HttpProblem("the reply's headers are too large");
  if (code === "UND_ERR_INVALID_ARG" || code === "UND_ERR_NOT_SUPPORTED")
    return new HttpProblem(`the request cannot be sent: ${message}`);
  if (answered) return new HttpProblem("the reply was cut short", "transient");
  return new HttpProblem(`${SILENCES[code] ?? message}${proxied ? " (through the proxy)" : ""}`, "silent");
}
