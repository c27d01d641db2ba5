//! System calls that namespaces don't confine, as the classic BPF program that bubblewrap installs.

use anyhow::{Result, bail};

/// Each call's number on x86-64 and on AArch64.
type Call = [u32; 2];

/// These seem not to exist, which programs are used to from older kernels.
const ABSENT: [Call; 14] = [
    // The operator's key rings and the kernel's log: add_key, request_key, keyctl, syslog.
    [248, 217],
    [249, 218],
    [250, 219],
    [103, 116],
    // Memory that no process or scratch folder shows: memfd_create, memfd_secret, shmget, msgget, semget.
    [319, 279],
    [447, 447],
    [29, 194],
    [68, 186],
    [64, 190],
    // Ways round the rules below: io_uring_setup, clone3.
    [425, 425],
    [435, 435],
    // Large parts of the kernel that no reviewer needs: bpf, perf_event_open, userfaultfd.
    [321, 280],
    [298, 241],
    [323, 282],
];
const CLONE: Call = [56, 220];
const UNSHARE: Call = [272, 97];
const SOCKET: Call = [41, 198];

/// In a user namespace of its own, a program could mount scratch space that nobody counts.
const CLONE_NEWUSER: u32 = 0x1000_0000;
/// Unix, IPv4, IPv6 and netlink. Some others, such as a virtual machine's, ignore network namespaces.
const SOCKET_FAMILIES: [u32; 4] = [1, 2, 10, 16];
const FIRST_X32_CALL: u32 = 0x4000_0000;

// Offsets in `seccomp_data`.
const NUMBER: u32 = 0;
const ARCHITECTURE: u32 = 4;
const FIRST_ARGUMENT: u32 = 16;

const LOAD: u16 = 0x20;
const IF_EQUAL: u16 = 0x15;
const IF_AT_LEAST: u16 = 0x35;
const IF_ANY_BIT: u16 = 0x45;
const RETURN: u16 = 0x06;

const ALLOW: u32 = 0x7fff_0000;
const EPERM: u32 = 0x5_0001;
const ENOSYS: u32 = 0x5_0026;
const EAFNOSUPPORT: u32 = 0x5_0061;

pub fn filter() -> Result<Vec<u8>> {
    let (column, architecture) = match std::env::consts::ARCH {
        "x86_64" => (0, 0xc000_003e),
        "aarch64" => (1, 0xc000_00b7),
        other => bail!("commands run only on x86-64 and AArch64, and this machine is {other}"),
    };
    let only_if = |test, value, then: Vec<Step>| [vec![Step(test, 0, then.len() as u8, value)], then].concat();
    let give = |answer| vec![Step(RETURN, 0, 0, answer)];
    let load = |offset| vec![Step(LOAD, 0, 0, offset)];

    let mut steps = [load(ARCHITECTURE), vec![Step(IF_EQUAL, 1, 0, architecture)], give(ENOSYS), load(NUMBER)].concat();
    steps.extend(only_if(IF_AT_LEAST, FIRST_X32_CALL, give(ENOSYS)));
    steps.extend(ABSENT.iter().flat_map(|call| only_if(IF_EQUAL, call[column], give(ENOSYS))));
    for call in [CLONE, UNSHARE] {
        let check = [load(FIRST_ARGUMENT), only_if(IF_ANY_BIT, CLONE_NEWUSER, give(EPERM)), give(ALLOW)];
        steps.extend(only_if(IF_EQUAL, call[column], check.concat()));
    }
    let families = SOCKET_FAMILIES.iter().flat_map(|&family| only_if(IF_EQUAL, family, give(ALLOW))).collect();
    steps.extend(only_if(IF_EQUAL, SOCKET[column], [load(FIRST_ARGUMENT), families, give(EAFNOSUPPORT)].concat()));
    steps.extend(give(ALLOW));
    Ok(steps.into_iter().flat_map(Step::bytes).collect())
}

/// A `sock_filter`: an operation, how many steps to skip if it holds and if not, and its operand.
#[derive(Clone, Copy)]
struct Step(u16, u8, u8, u32);

impl Step {
    fn bytes(self) -> Vec<u8> {
        [&self.0.to_ne_bytes()[..], &[self.1, self.2], &self.3.to_ne_bytes()].concat()
    }
}
