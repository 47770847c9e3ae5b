import { quoteName } from '../../../base/quoting.ts';
import { SqlReader } from '../../../sql/reader.ts';
import * as operations from './operations.ts';
import { check, type ExactSettings, type Operand } from './operations.ts';

const OPERATOR = /[-+*/<>=~!@#%^&|`?]+/y;
const COMPARISONS = ['=', '<>', '!=', '<', '<=', '>', '>='];
const MAX_DEPTH = 50;

export interface ExpressionScope {
  settings: ExactSettings;
  /** Resolves `column` or `table.column`. */
  column(path: readonly string[]): Operand;
  /** Whether the dump defines a function that could take the place of the built-in one. */
  overloads(name: string): boolean;
}

/** Reads the listed expressions, with PostgreSQL's precedence. */
export class ExpressionReader extends SqlReader {
  sawAggregate = false;
  private depth = 0;

  constructor(
    sql: string,
    private readonly scope: ExpressionScope,
  ) {
    super(sql);
  }

  expect(...sequence: string[]): void {
    check(this.accept(...sequence));
  }

  /** Whether a name comes next that is no keyword, and is short enough for PostgreSQL to keep whole. */
  atName(): boolean {
    const { kind, value = '', start = 0, end = 0 } = this.token ?? {};
    if (!/^[ -~]{1,63}$|^.{1,15}$/.test(value)) return false;
    return kind === 'name'
      ? /^".*"$/.test(this.sql.slice(start, end))
      : kind === 'word' && quoteName(value) === value;
  }

  names(): string[] {
    const path: string[] = [];
    do {
      check(this.atName());
      path.push(this.next()!.value);
    } while (this.accept('.'));
    return path;
  }

  separated<T>(item: () => T): T[] {
    const items = [item()];
    while (this.accept(',')) items.push(item());
    return items;
  }

  expression(): Operand {
    check(++this.depth < MAX_DEPTH);
    const operand = this.joined('or', () => this.joined('and', () => this.negation()));
    this.depth--;
    return operand;
  }

  private joined(word: string, item: () => Operand): Operand {
    const items = [item()];
    while (this.accept(word)) items.push(item());
    return items.length === 1 ? items[0]! : operations.boolean(items.map(operations.truth).join(` ${word} `));
  }

  private negation(): Operand {
    return this.accept('not') ? not(this.predicate()) : this.predicate();
  }

  private predicate(): Operand {
    const left = this.sum();
    const compare = (operator: string, right = this.sum()): Operand =>
      operations.compare(left, operator, right, this.scope.settings);
    const operator = this.operator(...COMPARISONS);
    if (operator) return compare(operator.replace('!=', '<>'));
    if (this.accept('is', 'null')) return operations.isNull(left);
    if (this.accept('is', 'not', 'null')) return not(operations.isNull(left));

    const negated = this.accept('not');
    let test: Operand;
    if (this.accept('like')) test = operations.like(left, this.sum());
    else if (this.accept('in', '(')) {
      check(left.literal === undefined);
      test = operations.boolean(this.separated(() => compare('=').sql).join(' OR '));
      this.expect(')');
    } else if (this.accept('between')) {
      const low = compare('>=');
      this.expect('and');
      test = operations.boolean(`${low.sql} AND ${compare('<=').sql}`);
    } else {
      check(!negated);
      return left;
    }
    return negated ? not(test) : test;
  }

  private sum(): Operand {
    let left = this.product();
    for (let operator; (operator = this.operator('+', '-'));)
      left = operations.arithmetic(left, operator, this.product());
    return left;
  }

  private product(): Operand {
    let left = this.suffixed();
    while (this.operator('*')) left = operations.arithmetic(left, '*', this.suffixed());
    return left;
  }

  private suffixed(): Operand {
    const operand = this.primary();
    if (this.accept('::', 'date')) return operations.toDate(operand, this.scope.settings);
    const keys: string[] = [];
    while (this.operator('->')) keys.push(this.string());
    if (this.operator('->>')) return operations.jsonText(operand, [...keys, this.string()]);
    check(keys.length === 0);
    return operand;
  }

  private primary(): Operand {
    if (this.accept('(')) {
      const inner = this.expression();
      this.expect(')');
      return inner;
    }
    if (this.at('true', 'false')) return operations.boolean(this.next()!.value);
    if (this.token?.kind === 'string') return operations.string(this.string());
    if (this.operator('-')) return operations.number(`-${this.digits()}`);
    if (this.token?.kind === 'number') return operations.number(this.digits());
    if (this.accept('coalesce', '(')) return this.call('coalesce');

    const path = this.names();
    if (path.length === 1 && this.accept('(')) return this.call(path[0]!);
    if (path.join() === 'date' && this.sql[this.token?.start ?? -1] === "'")
      return operations.date(this.string());
    return this.scope.column(path);
  }

  private call(name: string): Operand {
    const { settings } = this.scope;
    check(!this.scope.overloads(name));
    if (!operations.AGGREGATES.includes(name)) {
      const operands = this.separated(() => this.expression());
      this.expect(')');
      return operations.call(name, operands, settings);
    }
    this.sawAggregate = true;
    const distinct = this.accept('distinct');
    const argument = !distinct && this.operator('*') ? undefined : this.expression();
    check(!distinct || operations.isConverted(argument!));
    this.expect(')');
    let sql = `${name}(${distinct ? 'DISTINCT ' : ''}${argument?.sql ?? '*'})`;
    if (this.accept('filter', '(', 'where')) {
      sql += ` FILTER (WHERE ${operations.truth(this.expression())})`;
      this.expect(')');
    }
    return operations.aggregate(name, argument, sql, settings);
  }

  digits(): string {
    const token = this.next();
    check(token?.kind === 'number' && !/[\w.]/.test(this.sql[token.end] ?? ''));
    return token.value;
  }

  private string(): string {
    const token = this.next();
    check(token?.kind === 'string');
    check(this.sql.slice(token.start, token.end) === operations.string(token.value).sql);
    return token.value;
  }

  /** Moves past one of these operators, if it is the whole of the next one. */
  operator<T extends string>(...choices: T[]): T | undefined {
    OPERATOR.lastIndex = this.token?.start ?? this.sql.length;
    const whole = OPERATOR.exec(this.sql)?.[0];
    const found = choices.find((choice) => choice === whole);
    for (let left = found?.length ?? 0; left > 0; left--) this.next();
    return found;
  }
}

function not(operand: Operand): Operand {
  return operations.boolean(`NOT ${operations.truth(operand)}`);
}
