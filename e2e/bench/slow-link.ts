import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

function relay(from: Socket, to: Socket, delayMs: number) {
  from.on('data', (chunk) => setTimeout(() => to.write(chunk), delayMs));
  from.on('close', () => setTimeout(() => to.end(), delayMs)).on('error', () => undefined);
}

/** Points a drill's inventory at loopback relays that delay SSH both ways. Returns the function that ends them. */
export async function slowDownSsh({ lab, connect: { inventory } }, roundTripMs: number) {
  let text = readFileSync(inventory, 'utf8');
  const servers = [];
  for (const { name, address } of lab.hosts.filter((host) => host.isOn)) {
    const server = createServer({ noDelay: true }, (operator) => {
      const host = connect({ host: address, port: 22, noDelay: true });
      relay(operator, host, roundTripMs / 2);
      relay(host, operator, roundTripMs / 2);
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    servers.push(server);
    const { port } = server.address() as AddressInfo;
    text = text.replace(`${name} ansible_host=${address} `, `${name} ansible_host=127.0.0.1 ansible_port=${port} `);
  }
  writeFileSync(inventory, text);
  return () => servers.forEach((server) => server.close());
}
