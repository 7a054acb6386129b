/** The server did not answer, or a proxy answered that it cannot reach the server. */
export class ConnectionError extends Error {
  constructor(detail?: string) {
    super(`the server did not answer${detail ? ` (${detail})` : ""}`);
  }
}

/** The answer has the wrong shape. It may come from a proxy, or from another version of the server. */
export class UnexpectedAnswer extends Error {
  constructor(route: string) {
    super(`the answer from api/${route} is not in the expected format`);
  }
}
