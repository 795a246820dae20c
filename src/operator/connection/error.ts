/** Why no connection can be made. It never quotes a kubeconfig's text, which holds credentials. */
export class ConnectionError extends Error {
  override readonly name = "ConnectionError";
  readonly reason: string;
  readonly remedy: string;
  readonly file: string | undefined;

  constructor(reason: string, remedy: string, file?: string) {
    super(file === undefined ? reason : `${file}: ${reason}`);
    this.reason = reason;
    this.remedy = remedy;
    this.file = file;
  }
}
