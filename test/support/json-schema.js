// Compares what envhop reads and sends with another program's JSON Schema. Each function lists what does not fit.
import * as z from 'zod';

export function schemaChecker(root) {
  const resolve = (schema) =>
    schema.$ref
      ? resolve(
          schema.$ref
            .split('/')
            .slice(1)
            .reduce((parent, key) => parent[key], root),
        )
      : schema;

  /** A schema as a flat list of alternatives, each with one type. One with no type admits anything. */
  function alternatives(given) {
    const { oneOf, anyOf, allOf, ...own } = resolve(given === true ? {} : given);
    const options = oneOf ?? anyOf ?? allOf;
    if (!options) return [own.type].flat().map((type) => ({ ...own, type: type === 'integer' ? 'number' : type }));
    return options.flatMap(alternatives).map((option) => ({
      ...option,
      properties: { ...own.properties, ...option.properties },
      required: [...(own.required ?? []), ...(option.required ?? [])],
    }));
  }

  const valuesOf = (schema) => schema.enum ?? ('const' in schema ? [schema.const] : undefined);
  const fewest = (lists) => lists.reduce((best, list) => (list.length < best.length ? list : best));

  /** Every field, type and value that `ours` names must be one that `theirs` can have. */
  function misread(ours, theirs, path) {
    const offered = alternatives(theirs);
    if (offered.some(({ type }) => !type)) return [];
    const wanted = alternatives(ours);
    if (wanted.some(({ type }) => !type)) return [];
    const hasNull = (list) => list.some(({ type }) => type === 'null');
    const problems = hasNull(offered) && !hasNull(wanted) ? [`${path} can be null`] : [];
    for (const one of wanted.filter(({ type }) => type !== 'null')) {
      const same = offered.filter(({ type }) => type === one.type);
      problems.push(...(same.length > 0 ? misreadAs(one, same, path) : [`${path} is no ${one.type}`]));
    }
    return problems;
  }

  function misreadAs(ours, options, path) {
    if (ours.type === 'array') return misread(ours.items ?? {}, options[0].items ?? {}, `${path}[]`);
    if (ours.type !== 'object') {
      const unknown = valuesOf(ours)?.filter((value) => !options.some((one) => valuesOf(one)?.includes(value) ?? true));
      return (unknown ?? []).map((value) => `${path} is never ${value}`);
    }
    // Where envhop names a variant, that variant must have the fields. Otherwise some variant must have each.
    const [tag] = valuesOf(ours.properties?.type ?? {}) ?? [];
    const tagged = (one) => valuesOf(resolve(one.properties?.type ?? {}))?.includes(tag);
    const variants = tag ? options.filter(tagged) : options;
    return Object.entries(ours.properties ?? {}).flatMap(([key, field]) => {
      const having = variants.filter((one) => one.properties?.[key] !== undefined);
      if (having.length === 0)
        return variants.some((one) => one.additionalProperties === true) ? [] : [`${path}.${key} is missing`];
      const isSure = having.every(
        (one) =>
          one.required?.includes(key) || 'default' in resolve(one.properties[key]) || 'default' in one.properties[key],
      );
      const absent = ours.required?.includes(key) && !isSure ? [`${path}.${key} can be absent`] : [];
      return [...absent, ...misread(field, { anyOf: having.map((one) => one.properties[key]) }, `${path}.${key}`)];
    });
  }

  /** `value` must be valid, and have no field that the schema lacks, since Codex ignores those in silence. */
  function missent(value, schema, path, isPartial) {
    const type = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
    const options = alternatives(schema).filter((one) => !one.type || one.type === type);
    if (options.length === 0) return [`${path} takes no ${type}`];
    return fewest(options.map((one) => (one.type ? missentAs(value, one, path, isPartial) : [])));
  }

  function missentAs(value, schema, path, isPartial) {
    if (schema.type === 'array') return value.flatMap((one) => missent(one, schema.items ?? {}, `${path}[]`));
    if (schema.type !== 'object')
      return valuesOf(schema)?.includes(value) === false ? [`${path} takes no ${value}`] : [];
    const lacking = isPartial ? [] : (schema.required ?? []).filter((key) => !(key in value));
    const wrong = Object.entries(value).flatMap(([key, member]) => {
      const field = schema.properties?.[key] ?? schema.additionalProperties;
      return field ? missent(member, field, `${path}.${key}`) : [`${path}.${key} is unknown`];
    });
    return [...lacking.map((key) => `${path}.${key} is required`), ...wrong];
  }

  /** Whether a value of one schema can hold a value of the other. */
  function reaches(schema, wanted, seen = new Set()) {
    if (typeof schema !== 'object' || schema === null) return false;
    const resolved = typeof schema.$ref === 'string' ? resolve(schema) : schema;
    if (resolved === wanted) return true;
    return !seen.has(resolved) && Object.values(resolved).some((part) => reaches(part, wanted, seen.add(resolved)));
  }

  return {
    alternatives,
    reaches,
    misread: (zodSchema, schema) => misread(z.toJSONSchema(zodSchema, { io: 'input' }), schema, ''),
    missent: (value, schema, { partial = false } = {}) => missent(value, schema, '', partial),
  };
}
