// The formats that the server checks in a custom resource, each with a test and two examples. It ignores all others.
import { own } from "../../../model/json/json.js";

const BYTE = String.raw`(?:25[0-5]|2[0-4]\d|1?\d?\d)`;
const IPV4 = String.raw`${BYTE}(?:\.${BYTE}){3}`;
const IPV6 = String.raw`[\da-f]{0,4}(?::[\da-f]{0,4}){2,7}`;
const LABEL = String.raw`[a-z\d](?:[-a-z\d]{0,61}[a-z\d])?`;
const DATE = String.raw`\d{4}-(?:0\d|1[0-2])-(?:[0-2]\d|3[01])`;
const UUIDS = ["11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"] as const;

const whole = (source: string, flags = "i"): RegExp => new RegExp(`^(?:${source})$`, flags);

const FORMATS: Readonly<Record<string, readonly [RegExp, string, string]>> = {
  datetime: [whole(String.raw`${DATE}T[\d:.]{8,}(?:Z|[-+]\d\d:\d\d)`), "2026-01-01T00:00:00Z", "2027-01-01T00:00:00Z"],
  date: [whole(DATE), "2026-01-01", "2027-01-01"],
  duration: [whole(String.raw`0|(?:[\d.]+ ?[a-zµ]+ ?)+`), "1h", "24h"],
  ipv4: [whole(IPV4), "192.0.2.1", "192.0.2.2"],
  ipv6: [whole(IPV6), "2001:db8::1", "2001:db8::2"],
  cidr: [whole(String.raw`${IPV4}/(?:3[0-2]|[12]?\d)|${IPV6}/\d{1,3}`), "192.0.2.0/24", "198.51.100.0/24"],
  mac: [whole(String.raw`[\da-f]{2}(?:[:-][\da-f]{2}){5,}`), "00:00:5e:00:53:01", "00:00:5e:00:53:02"],
  hostname: [whole(String.raw`${LABEL}(?:\.${LABEL})*`), "a.example", "b.example"],
  email: [/.@./, "a@example.com", "b@example.com"],
  uri: [/^(?:[a-z][a-z\d+.-]*:|\/)\S*$/i, "https://a.example", "https://b.example"],
  uuid: [whole(String.raw`(?:[\da-f]-?){32}`), ...UUIDS],
  uuid4: [whole(String.raw`(?:[\da-f]-?){12}4-?(?:[\da-f]-?){19}`), ...UUIDS],
  byte: [whole(String.raw`(?:[a-z\d+/]{4})*(?:[a-z\d+/]{2}==|[a-z\d+/]{3}=)?`), "YQ==", "Yg=="],
  hexcolor: [whole(String.raw`#?(?:[\da-f]{3}){1,2}`), "#ff0000", "#0000ff"],
  k8sshortname: [whole(LABEL, ""), "a", "b"],
  k8slongname: [whole(String.raw`${LABEL}(?:\.${LABEL})*`, ""), "a", "b"],
};

/** The server drops the dashes from a format's name. */
const formatNamed = (name = ""): (typeof FORMATS)[string] | undefined => own(FORMATS, name.replaceAll("-", ""));

export const hasFormat = (name: string | undefined, text: string): boolean => formatNamed(name)?.[0].test(text) ?? true;

export function examplesOfFormat(name: string | undefined): readonly string[] {
  const [, ...examples] = formatNamed(name) ?? [];
  return examples;
}
