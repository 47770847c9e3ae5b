import { DumpError } from '../../core/base/errors.ts';
import { withoutSecrets } from '../../core/base/url.ts';
import { refusal, statusOf } from './failures.ts';
import type { Get, Headers, HttpClient } from './http.ts';

const MAX_REDIRECTS = 10;
const SHORTEST_SECRET = 12;
const REDIRECTS = [301, 302, 303, 307, 308];

/** Gets an `http://` or `https://` URL. There is never a HEAD, which a presigned link does not allow. */
export function webObject(client: HttpClient, address: string): Get {
  // Of a URL that does not parse, nobody can say which part is the password.
  if (!isValid(address))
    throw new DumpError('usage', 'The URL is not valid.', {
      hint: 'In a password, write signs such as / # and % as %2F, %23 and %25.',
    });
  const given = new URL(address);
  const name = withoutSecrets(address);
  /** Where the redirects led, which saves a round trip on each later request. */
  let resolved = given;

  async function follow(url: URL, headers: Headers, signal: AbortSignal): ReturnType<Get> {
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const reply = await client.send(url, { headers, signal });
      const { statusCode = 0, headers: answered } = reply;
      if (statusCode === 200 || statusCode === 206) {
        resolved = url;
        return reply;
      }
      if (!REDIRECTS.includes(statusCode) || !answered.location)
        throw await refusal(reply, client.bodyOf(reply), name, url);
      reply.destroy();
      url = redirectTarget(given, url, answered.location, name);
    }
    throw new DumpError('io', `${name} redirects more than ${MAX_REDIRECTS} times.`, {
      hint: 'It may want you to sign in. Use a direct or presigned link.',
    });
  }

  return async (headers, signal) => {
    // A link such as latest.dump may lead elsewhere by now.
    const first = headers['cache-control'] === 'no-cache' ? given : resolved;
    try {
      return await follow(first, headers, signal);
    } catch (error) {
      // The link that a redirect gave often lives for only minutes.
      if (first === given || ![400, 401, 403, 404, 410].includes(statusOf(error) ?? 0)) throw error;
      return follow(given, headers, signal);
    }
  };
}

function isValid(address: string): boolean {
  try {
    const { username, password } = new URL(address);
    decodeURIComponent(username + password);
    return true;
  } catch {
    return false;
  }
}

/** The user's password and the parameters of their link are for the host that they named, and no other. */
function redirectTarget(given: URL, from: URL, location: string, name: string): URL {
  const target = URL.canParse(location, from.href) ? new URL(location, from) : undefined;
  if (target?.protocol !== 'https:' && (target?.protocol !== 'http:' || from.protocol !== 'http:'))
    throw new DumpError('io', `${name} redirects to an address that is not https, which is not followed.`);
  const isUpgrade = target.host === given.host && target.protocol === 'https:';
  const isSameHost = target.origin === given.origin || isUpgrade;
  target.username = isSameHost ? given.username : '';
  target.password = isSameHost ? given.password : '';
  if (isSameHost) return target;

  // A sign-in page is given the whole link, as the place to return to.
  const secrets = [...given.searchParams.values()].filter((value) => value.length >= SHORTEST_SECRET);
  const isRepeated = (pair: string): boolean =>
    [...new URLSearchParams(pair)].some(
      ([key, value]) =>
        given.searchParams.get(key) === value ||
        secrets.some((secret) => value.includes(secret) || value.includes(encodeURIComponent(secret))),
    );
  const pairs = target.search.slice(1).split('&');
  // A link that the server has signed anew may well repeat the algorithm or the date, and breaks without them.
  const isSignedAnew = pairs.some((pair) => /^[\w-]*sig(nature)?=/i.test(pair) && !isRepeated(pair));
  if (!isSignedAnew) target.search = pairs.filter((pair) => !isRepeated(pair)).join('&');
  return target;
}
