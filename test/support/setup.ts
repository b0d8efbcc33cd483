import * as fc from "fast-check";

fc.configureGlobal({ seed: 20_270_102 });
// Tests reach only the servers that they start, whatever this machine is set up to use.
for (const name of Object.keys(process.env)) {
  if (/_proxy$|^(AWS|GOOGLE|GCLOUD|STORAGE)_|^(FORCE|NO)_COLOR$/i.test(name)) delete process.env[name];
}
