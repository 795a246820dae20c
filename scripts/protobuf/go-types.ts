// Reads the types that Go keeps in a program for reflection. The layouts are those of Go's internal/abi, on 64-bit Linux.
import { readFileSync } from "node:fs";

export interface GoType {
  /** With its package's path, as `k8s.io/api/core/v1.Pod`. Empty for a type without a name. */
  readonly name: string;
  readonly kind: string;
  /** What a pointer, a slice or a map holds. */
  readonly element: () => GoType;
  readonly fields: () => { readonly name: string; readonly tag: string; readonly type: GoType }[];
}

const KINDS: Readonly<Record<number, string>> = {
  1: "bool",
  5: "int32",
  6: "int64",
  8: "uint8",
  14: "double",
  21: "map",
  22: "pointer",
  23: "slice",
  24: "string",
  25: "struct",
};
const [HEADER_BYTES, HAS_PACKAGE, IS_NAMED] = [48, 1, 4];
/** Types of ELF sections. */
const [CONTENT, RELOCATIONS] = [1, 4];
/** What follows the header before the package does. A map's size depends on Go's version, and no named map is needed. */
const EXTRA_BYTES: Readonly<Record<string, number>> = { struct: 32, slice: 8, pointer: 8 };

/** The program's memory as the loader would fill it, and where its types are. */
function load(file: string): { memory: Buffer; base: number; links: number[] } {
  const elf = readFileSync(file);
  const word = (at: number): number => Number(elf.readBigUInt64LE(at));
  const sections = Array.from({ length: elf.readUInt16LE(0x3c) }, (_, index) => {
    const at = word(0x28) + 64 * index;
    const [address, start, size] = [word(at + 16), word(at + 24), word(at + 32)];
    return { name: elf.readUInt32LE(at), type: elf.readUInt32LE(at + 4), address, start, size };
  });
  const names = sections[elf.readUInt16LE(0x3e)]?.start ?? 0;
  const named = (pattern: RegExp): (typeof sections)[number] | undefined =>
    sections.find(({ name }) => pattern.test(elf.toString("latin1", names + name, elf.indexOf(0, names + name))));
  const [types, links] = [named(/^\.data\.rel\.ro$/) ?? named(/^\.rodata$/), named(/\.typelink$/)];
  if (types === undefined || links === undefined) throw new Error(`${file} is not a Go program for 64-bit Linux.`);

  const loaded = sections.filter(({ type, address }) => type === CONTENT && address > 0);
  const memory = Buffer.alloc(Math.max(...loaded.map(({ address, size }) => address + size)));
  for (const { address, start, size } of loaded) elf.copy(memory, address, start, start + size);
  for (const { start, size } of sections.filter(({ type }) => type === RELOCATIONS))
    for (let at = start; at < start + size; at += 24) elf.copy(memory, word(at), at + 16, at + 24);
  const offsets = Array.from({ length: links.size / 4 }, (_, index) => elf.readInt32LE(links.start + 4 * index));
  return { memory, base: types.address, links: offsets.map((offset) => types.address + offset) };
}

/** The program's structs, by name. */
export function structsIn(file: string): ReadonlyMap<string, GoType> {
  const { memory, base, links } = load(file);
  const pointer = (at: number): number => Number(memory.readBigUInt64LE(at));
  const text = (at: number): { value: string; end: number } => {
    const first = memory.readUInt8(at);
    const [length, start] = first < 128 ? [first, at + 1] : [first - 128 + 128 * memory.readUInt8(at + 1), at + 2];
    return { value: memory.toString("utf8", start, start + length), end: start + length };
  };
  const nameAt = (offsetAt: number): string => text(base + memory.readInt32LE(offsetAt) + 1).value;

  const typeAt = (at: number): GoType => {
    const [flags, kind = "other"] = [memory.readUInt8(at + 20), KINDS[memory.readUInt8(at + 23) & 31]];
    const isNamed = flags & HAS_PACKAGE && flags & IS_NAMED && kind in EXTRA_BYTES;
    const packageAt = at + HEADER_BYTES + (EXTRA_BYTES[kind] ?? 0);
    return {
      name: isNamed ? `${nameAt(packageAt)}.${nameAt(at + 40).replace(/^[^.]*\./, "")}` : "",
      kind,
      element: () => typeAt(pointer(at + HEADER_BYTES + (kind === "map" ? 8 : 0))),
      fields: () =>
        Array.from({ length: pointer(at + HEADER_BYTES + 16) }, (_, index) => {
          const field = pointer(at + HEADER_BYTES + 8) + 24 * index;
          const { value: name, end } = text(pointer(field) + 1);
          const hasTag = memory.readUInt8(pointer(field)) & 2;
          return { name, tag: hasTag ? text(end).value : "", type: typeAt(pointer(field + 8)) };
        }),
    };
  };
  const targets = links.map(typeAt).flatMap((type) => (type.kind === "pointer" ? type.element() : []));
  return new Map(targets.filter(({ kind }) => kind === "struct").map((type) => [type.name, type]));
}
