/** How a program reads its options. Each list is names with their dashes, separated by spaces. */
export interface Grammar {
  /** Options that take a value. */
  readonly valued?: string;
  /** Long options that take none. Naming any lets every long option be abbreviated. */
  readonly flags?: string;
  /** Any long option that is not among `flags` takes a value, and none is abbreviated. */
  readonly mostlyValued?: boolean;
  /** Options may follow operands. */
  readonly anywhere?: boolean;
}

export interface Options {
  readonly given: readonly { readonly name: string; readonly value?: string }[];
  readonly operands: readonly string[];
  /** How many of the operands came before a `--`, if there was one. */
  readonly beforeDashes: number | undefined;
  has(...names: string[]): boolean;
  /** The values of these options, in order. */
  all(...names: string[]): string[];
  last(...names: string[]): string | undefined;
}

/** Reads another program's arguments as getopt does. Unlike `parseArgs`, it can stop at the first operand. */
export function readOptions(args: readonly string[], grammar: Grammar): Options {
  const valued = grammar.valued?.split(/\s+/) ?? [];
  const flags = grammar.flags?.split(/\s+/) ?? [];
  const given: { name: string; value?: string }[] = [];
  const operands: string[] = [];
  let beforeDashes: number | undefined;
  let index = 0;

  const readLong = (arg: string) => {
    const [, typed = '', attached] = /^([^=]*)(?:=(.*))?$/s.exec(arg) ?? [];
    const known = [...valued, ...flags];
    const abbreviates = flags.length > 0 && !grammar.mostlyValued && !known.includes(typed);
    const name = (abbreviates && known.find((each) => each.startsWith(typed))) || typed;
    const takesValue = valued.includes(name) || (grammar.mostlyValued && !flags.includes(name));
    given.push({ name, value: attached ?? (takesValue ? args[index++] : undefined) });
  };
  const readShort = (arg: string) => {
    for (let at = 1; at < arg.length; at++) {
      const name = `-${arg[at]}`;
      if (valued.includes(name))
        return given.push({ name, value: arg.slice(at + 1).replace(/^=/, '') || args[index++] });
      given.push({ name });
    }
  };

  while (index < args.length && beforeDashes === undefined && (grammar.anywhere || operands.length === 0)) {
    const arg = args[index++] ?? '';
    if (arg === '--') beforeDashes = operands.length;
    else if (arg.startsWith('--')) readLong(arg);
    else if (/^-./s.test(arg)) readShort(arg);
    else operands.push(arg);
  }
  const all = (...names: string[]) => given.flatMap(({ name, value }) => (names.includes(name) ? (value ?? []) : []));
  return {
    given,
    operands: operands.concat(args.slice(index)),
    beforeDashes,
    has: (...names) => given.some(({ name }) => names.includes(name)),
    all,
    last: (...names) => all(...names).at(-1),
  };
}
