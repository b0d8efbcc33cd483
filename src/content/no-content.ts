// Why a page has no main content, as the summary counts it.
export const NO_CONTENT = "it has no main content";
export const NEEDS_RENDER = "it is empty without its scripts, so it needs render";
