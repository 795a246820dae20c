// The calls that render.ts asks for. Each may be made twice, so each looks at what the server has before it acts.
import type { CallArgument, Send } from "kubeplan";
import pg from "pg";
import type { Database } from "./crd.js";

type Call<Input = unknown> = (database: Database, call: CallArgument<Input>, send: Send) => Promise<unknown>;

/** Where an instance listens. */
type Locate = (database: Database, instance: number) => { host: string; port: number };

const inCluster: Locate = ({ metadata: { name, namespace } }, instance) => ({
  host: `${name}-${instance}-0.${name}-peers.${namespace}.svc`,
  port: 5432,
});

const WRONG_PASSWORD = "28P01";

/** An undo can come long after its call, so the admin password is read when it is needed, and is in no call's input. */
async function adminPasswords(
  { metadata: { name, namespace } }: Database,
  send: Send,
  signal: AbortSignal,
): Promise<string[]> {
  const reply = await send({
    method: "GET",
    path: `/api/v1/namespaces/${namespace}/secrets/${name}-admin`,
    headers: {},
    signal,
  });
  if (reply.status !== 200) throw new Error(`the read of the admin Secret gave ${reply.status}`);
  const { data } = JSON.parse(reply.body) as { data: Record<string, string | undefined> };
  return [data.password, data["kubeplan.previous.password"]].flatMap((each) =>
    each ? Buffer.from(each, "base64").toString() : [],
  );
}

/** In the middle of a rotation the server has one of two passwords, so each is tried. */
async function session<T>(
  address: ReturnType<Locate>,
  [password, ...others]: readonly string[],
  signal: AbortSignal,
  work: (client: pg.Client) => Promise<T>,
): Promise<T> {
  const client = new pg.Client({
    ...address,
    user: "admin",
    database: "postgres",
    password,
    application_name: "operator",
  });
  // A lost connection also rejects the query that is under way.
  client.on("error", () => {});
  signal.addEventListener("abort", () => void client.end());
  try {
    await client.connect();
    return await work(client);
  } catch (error) {
    if (others.length === 0 || (error as pg.DatabaseError).code !== WRONG_PASSWORD) throw error;
    return await session(address, others, signal, work);
  } finally {
    await client.end();
  }
}

async function exists(client: pg.Client, role: string): Promise<boolean> {
  return (await client.query("SELECT FROM pg_roles WHERE rolname = $1", [role])).rowCount === 1;
}

export function postgresCalls(locate = inCluster) {
  const onPrimary =
    <Input>(work: (client: pg.Client, call: CallArgument<Input>) => Promise<void>): Call<Input> =>
    async (database, call, send) =>
      session(locate(database, 0), await adminPasswords(database, send, call.signal), call.signal, (client) =>
        work(client, call),
      );

  const changePassword: Call<{ before?: string; now: string }> = (database, { input: { before, now }, signal }) =>
    session(locate(database, 0), before ? [now, before] : [now], signal, async (client) => {
      await client.query(`ALTER ROLE admin PASSWORD ${pg.escapeLiteral(now)}`);
    });

  const createUser = onPrimary<{ password: string }>(async (client, { id, input }) => {
    const verb = (await exists(client, id)) ? "ALTER" : "CREATE";
    await client.query(`${verb} ROLE ${pg.escapeIdentifier(id)} LOGIN PASSWORD ${pg.escapeLiteral(input.password)}`);
  });

  /** The user's tables stay, and pass to the admin. */
  const dropUser = onPrimary(async (client, { id }) => {
    const role = pg.escapeIdentifier(id);
    if (await exists(client, id))
      await client.query(`REASSIGN OWNED BY ${role} TO admin; DROP OWNED BY ${role}; DROP ROLE ${role}`);
  });

  /** Closes the idle sessions of an instance, and fails while any is still at work. */
  const drain: Call = async (database, { id, signal }, send) =>
    session(locate(database, Number(id)), await adminPasswords(database, send, signal), signal, async (client) => {
      const clients = "FROM pg_stat_activity WHERE backend_type = 'client backend' AND application_name <> 'operator'";
      await client.query(`SELECT pg_terminate_backend(pid) ${clients} AND state = 'idle'`);
      const { rowCount } = await client.query(`SELECT ${clients} AND state <> 'idle'`);
      if (rowCount !== 0) throw new Error(`sessions still at work: ${rowCount}`);
    });

  return { changePassword, createUser, dropUser, drain };
}
