import dgram from 'node:dgram';
import dns from 'node:dns';
import { syncBuiltinESMExports } from 'node:module';
import net from 'node:net';

/** The parts of Node that open a connection or look up a name. */
export interface Network {
  readonly tcpSocket: object;
  readonly udpSocket: object;
  readonly resolvers: readonly object[];
}

const NODE: Network = {
  tcpSocket: net.Socket.prototype,
  udpSocket: dgram.Socket.prototype,
  resolvers: [dns, dns.promises, dns.Resolver.prototype, dns.promises.Resolver.prototype],
};

const loopback = new net.BlockList();
loopback.addSubnet('127.0.0.0', 8);
loopback.addAddress('::1', 'ipv6');

/** Goes by the text alone, since looking a name up would already leave the machine. */
export function isOnThisMachine(host: string): boolean {
  const family = net.isIP(host);
  return family === 0 ? host.toLowerCase() === 'localhost' : loopback.check(host, family === 4 ? 'ipv4' : 'ipv6');
}

/** Stops a handler from calling the real world by accident. It is no sandbox: child processes are not covered. */
export function keepOnThisMachine({ tcpSocket, udpSocket, resolvers }: Network = NODE): void {
  guard(tcpSocket, 'connect', tcpHost, (socket, error) => {
    // Callers listen for errors only after they have the socket, and write to it meanwhile.
    setImmediate(() => (socket as net.Socket).destroy(error));
    return Object.assign(socket as net.Socket, { connecting: true });
  });
  for (const method of ['send', 'connect']) {
    guard(udpSocket, method, (parameters) => parameters.slice(1).find((each) => typeof each === 'string'), fail);
  }
  for (const resolver of resolvers) {
    // A socket looks up the address that it binds to, and an address needs no name server.
    guard(resolver, 'lookup', ([host]) => (net.isIP(String(host)) ? undefined : host), fail);
    for (const method of Object.getOwnPropertyNames(resolver).filter((name) => /^(resolve|reverse|lookupS)/.test(name)))
      guard(resolver, method, ([host]) => `a name server for ${host}`, fail);
  }
  syncBuiltinESMExports();
}

type Refuse = (owner: unknown, error: Error, parameters: unknown[]) => unknown;

function guard(owner: object, method: string, hostOf: (parameters: unknown[]) => unknown, refuse: Refuse): void {
  const original = Reflect.get(owner, method);
  if (typeof original !== 'function') return;
  const apply = (target: () => unknown, self: unknown, parameters: unknown[]): unknown => {
    const host = hostOf(parameters);
    if (!host || isOnThisMachine(String(host))) return Reflect.apply(target, self, parameters);
    return refuse(self, new Error(`A local run does not reach ${host}, which is off this machine`), parameters);
  };
  Reflect.set(owner, method, new Proxy(original, { apply }));
}

/** Takes `(options)`, `(port, host)` or `(path)`, and Node itself passes any of them as one array. */
function tcpHost(parameters: unknown[]): unknown {
  const [first, second] = parameters.flat();
  if (typeof first !== 'object') return typeof second === 'string' ? second : undefined;
  const { host, path } = first as { host?: string; path?: string };
  return path ? undefined : host;
}

function fail(_owner: unknown, error: Error, parameters: unknown[]): void {
  const callback = parameters.at(-1);
  if (typeof callback !== 'function') throw error;
  process.nextTick(callback, error);
}
