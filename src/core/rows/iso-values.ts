const DATE = String.raw`(?!0000)(\d{4})-(\d\d)-(\d\d)`;
const TIME = String.raw`[ T](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?`;
const OFFSET = String.raw`[+-](?:0\d|1[0-5])(?::[0-5]\d)?`;

const FORMS = {
  uuid: /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/,
  date: new RegExp(`^${DATE}$`),
  timestamp: new RegExp(`^${DATE}(?:${TIME})?$`),
  timestamptz: new RegExp(`^${DATE}${TIME}${OFFSET}$`),
};

/** Whether text is a valid value in its type's standard form, which means the same under any settings. */
export function isIsoValue(type: keyof typeof FORMS, text: string): boolean {
  const match = FORMS[type].exec(text);
  if (!match || type === 'uuid') return match !== null;
  const date = new Date(`${match[1]}-${match[2]}-${match[3]}`);
  return date.getUTCDate() === Number(match[3]);
}
