// Which proxy a server is reached through, by the rules of Go's HTTP client.
import { BlockList, isIP } from "node:net";
import type { Cluster } from "./fields.js";

const LOOPBACK = ["localhost", "127.0.0.0/8", "::1"];

export function proxyFor({ server, "proxy-url": given }: Cluster, env: NodeJS.ProcessEnv): string | undefined {
  if (given !== undefined) return given;
  const setting = (name: string): string => env[name.toUpperCase()] || env[name] || "";
  const url = new URL(server);
  const proxy = setting(url.protocol === "https:" ? "https_proxy" : "http_proxy");
  const exempt = [...LOOPBACK, ...setting("no_proxy").toLowerCase().split(",")];
  if (proxy === "" || exempt.some((pattern) => matches(url, pattern.trim()))) return undefined;
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}

const unbracketed = (host: string): string => host.replace(/^\[(.*)\]$/, "$1");
export const hostOf = ({ hostname }: URL): string => unbracketed(hostname);
const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");

/** A pattern is `*`, a range of addresses, or an address or domain with an optional port. */
function matches(url: URL, pattern: string): boolean {
  const [host, { port, protocol }] = [hostOf(url), url];
  const [, place = "", bits, onlyPort] = isIP(pattern)
    ? ["", pattern]
    : (/^(.*?)(?:\/(\d+)|:(\d+))?$/.exec(pattern) ?? []);
  if (onlyPort !== undefined && onlyPort !== (port || (protocol === "https:" ? "443" : "80"))) return false;
  const address = unbracketed(place);
  if (isIP(address) === 0) {
    const domain = place.replace(/^\*\./, ".");
    return (
      pattern === "*" ||
      (domain !== "" && (domain.startsWith(".") ? host : `.${host}`).endsWith(domain.replace(/^\.?/, ".")))
    );
  }
  const [range, width] = [new BlockList(), isIP(address) === 6 ? 128 : 32];
  range.addSubnet(address, Math.min(Number(bits ?? width), width), familyOf(address));
  return isIP(host) !== 0 && range.check(host, familyOf(host));
}
