// The build bundles src/in-page into this text.
declare module "#page-script" {
  const source: string;
  export default source;
}
