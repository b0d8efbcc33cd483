// undici has types only for its entry.
declare module "undici/lib/core/errors.js" {
  export { errors as default } from "undici";
}

declare module "undici/lib/dispatcher/client.js" {
  export { Client as default } from "undici";
}
