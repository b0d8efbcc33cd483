// A certificate for 127.0.0.1, and the variable that makes a crawl trust it.
import { execFileSync } from "node:child_process";
import { project } from "./command.ts";
import { need } from "./programs.ts";

export function certificate(context) {
  const keys = project();
  const args =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out cert.pem -days 2 -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  execFileSync(need(context, "openssl"), args.split(" "), { cwd: keys.folder, stdio: "ignore" });
  return {
    tls: { key: keys.read("key.pem"), cert: keys.read("cert.pem") },
    folder: keys.folder,
    trusting: { NODE_EXTRA_CA_CERTS: keys.path("cert.pem") },
  };
}
