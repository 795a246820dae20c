// The only way from the command to a cluster: a kubeconfig that is named on the command line.
import type { Connection } from "../operator/connection/connect.js";
import { ThrownInputError } from "./errors.js";

export type { Connection };

export async function connect(kubeconfig: string, context: string | undefined): Promise<Connection> {
  // A run without a kubeconfig loads no code that could open a socket.
  const connection = await import("../operator/connection/connect.js");
  try {
    return connection.connect({ kubeconfig, context });
  } catch (error) {
    if (!(error instanceof connection.ConnectionError)) throw error;
    throw new ThrownInputError(error.reason, error.remedy, { file: error.file ?? kubeconfig });
  }
}
