import { fromRaw } from '../../base/bytes.ts';
import { DumpError, isDamage, type Notice } from '../../base/errors.ts';
import { PostgresError } from '../../postgres/connection.ts';
import { message, reportFields, type WireMessage } from '../../postgres/wire.ts';

/** A refusal of our own, with the code that a server would give. */
export class ClientError extends DumpError {
  constructor(
    readonly sqlState: string,
    text: string,
  ) {
    super('query', text);
  }
}

export type TransactionStatus = 'I' | 'T' | 'E';

function report(type: 'E' | 'N', fields: Record<string, string | undefined>): WireMessage {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return message(type, ...given.map(([code, value]) => code + value!.replaceAll('\0', '')), '');
}

function sqlStateOf(error: DumpError): string {
  if (error instanceof ClientError || error instanceof PostgresError) return error.sqlState;
  const { code } = error;
  if (isDamage(error)) return 'XX001';
  return code === 'usage' ? '08P01' : code === 'limit' ? '54000' : '0A000';
}

export function errorResponse(thrown: unknown, severity: 'ERROR' | 'FATAL' = 'ERROR'): WireMessage {
  const error = thrown instanceof DumpError ? thrown : new ClientError('XX000', String(thrown));
  const text = error.code === 'cancelled' ? { C: '57014', M: 'canceling statement due to user request' } : {};
  const fields = { C: sqlStateOf(error), M: error.describe(), H: error.details.hint, ...text };
  return report('E', { S: severity, V: severity, ...fields });
}

export function noticeResponse({ message: text }: Pick<Notice, 'message'>, severity = 'NOTICE'): WireMessage {
  return report('N', { S: severity, V: severity, C: severity === 'NOTICE' ? '00000' : '01000', M: text });
}

/** The server counts a position from the start of the one statement that it saw. */
export function withOffset(error: WireMessage, offset: number): WireMessage {
  const fields = reportFields(error);
  return fields.P === undefined ? error : report('E', { ...fields, P: String(Number(fields.P) + offset) });
}

export function readyForQuery(status: TransactionStatus): WireMessage {
  return message('Z', fromRaw(status));
}
