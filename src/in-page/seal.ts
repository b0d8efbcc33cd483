// Keeps what a page stores, and what it does after it has been read, from the next page in its tab.

export const seal = { isSet: false, hasTraces: false };

function clearStorage(): void {
  window.name = "";
  try {
    localStorage.clear();
    sessionStorage.clear();
  } catch {
    // A sandboxed page has none.
  }
}

export function setSeal(): void {
  seal.isSet = true;
  window.fetch = () => new Promise(() => undefined);
  XMLHttpRequest.prototype.send = () => undefined;
  Object.defineProperty(document, "cookie", { get: () => "", set() {}, configurable: true });
  // This drops every listener of the page's, and stops its parser and its requests.
  document.open();
  clearStorage();
  window.addEventListener("pagehide", clearStorage);
}
