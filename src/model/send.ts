export interface Request {
  readonly method: string;
  /** The path from the server's root, with its query. */
  readonly path: string;
  readonly headers: Record<string, string>;
  readonly body?: string;
  readonly signal?: AbortSignal;
}

export interface Reply {
  readonly status: number;
  readonly body: string;
  readonly headers?: Record<string, string>;
}

/** The head of a reply, whose body follows piece by piece. */
export interface StreamedReply {
  readonly status: number;
  readonly body: AsyncIterable<string>;
  readonly headers?: Record<string, string>;
}

/** The caller's way to the API server. It resolves for every HTTP status, and rejects only when no reply came. */
export type Send = ((request: Request) => Promise<Reply>) & {
  /** For watches, which only `kubeplan/controller` makes. The body must end when the request's `signal` aborts. */
  readonly stream?: (request: Request) => Promise<StreamedReply>;
};
