"""A PCA9685 behind `/dev/i2c-1`, register by register from its data sheet.

With this folder on PYTHONPATH it stands in for the kernel's I2C calls, so that Blinka and ServoKit run
unchanged. Its state is a file in `$FAKE_DEVICES`, which a test in another process reads and disturbs.
"""

import errno
import mmap
import os
from pathlib import Path
from types import SimpleNamespace

MODE1, LED0, PRE_SCALE = 0x00, 0x06, 0xFE
SLEEP, AUTO_INCREMENT, RESTART, FULL = 0x10, 0x20, 0x80, 0x1000
_ADDRESS, _UNPLUGGED, _FAULTS, _SHAFTS = 256, 257, 258, 260


class Chip:
    def __init__(self, folder):
        path = Path(folder, "pca9685")
        new = not path.exists()
        if new:
            path.write_bytes(bytes(_SHAFTS + 4 * 16))
        with path.open("r+b") as file:
            self.memory = mmap.mmap(file.fileno(), 0)
        self.last_pulses_us = memoryview(self.memory)[_SHAFTS:].cast("f")
        """Where each servo was last told to go, and so stays; 0 for never."""
        if new:
            self.power_on()

    def power_on(self, address=0x40):
        registers = bytearray(256)
        registers[MODE1], registers[PRE_SCALE] = 0x11, 0x1E
        registers[LED0 + 3 : LED0 + 64 : 4] = [FULL >> 8] * 16
        self.memory[: _ADDRESS + 1] = registers + bytes([address])

    def unplug(self, unplugged=True):
        self.memory[_UNPLUGGED] = unplugged

    def glitch(self, transfers):
        self.memory[_FAULTS] = transfers

    def pulse_us(self, channel):
        """The width of a channel's pulses, or None if it gives none."""
        start = LED0 + 4 * channel
        on_low, on_high, off_low, off_high = self.memory[start : start + 4]
        on, off = on_low | on_high << 8, off_low | off_high << 8
        if self.memory[MODE1] & SLEEP or off & FULL:
            return None
        return (off - on) % 4096 * (self.memory[PRE_SCALE] + 1) / 25

    @property
    def rate_hz(self):
        return 25e6 / 4096 / (self.memory[PRE_SCALE] + 1)

    def select(self, address):
        glitch = self.memory[_FAULTS] > 0
        self.memory[_FAULTS] -= glitch
        if glitch or self.memory[_UNPLUGGED] or address != self.memory[_ADDRESS]:
            raise OSError(errno.EREMOTEIO, "Remote I/O error")

    def write(self, register, data):
        if register == PRE_SCALE and not self.memory[MODE1] & SLEEP:
            return
        data = bytes(data if self.memory[MODE1] & AUTO_INCREMENT else data[-1:])
        self.memory[register : register + len(data)] = data
        self.memory[MODE1] &= ~RESTART
        for channel in range(16):
            if pulse := self.pulse_us(channel):
                self.last_pulses_us[channel] = pulse

    def read(self, register, length):
        step = bool(self.memory[MODE1] & AUTO_INCREMENT)
        return bytearray(self.memory[register + step * n] for n in range(length))


class SMBus:
    def __init__(self, number):
        if number != 1:
            raise FileNotFoundError(f"/dev/i2c-{number}")
        self._chip = Chip(os.environ["FAKE_DEVICES"])

    def write_quick(self, address):
        self._chip.select(address)

    read_byte = write_quick

    def read_bytes(self, address, length):
        return self.read_i2c_block_data(address, [MODE1], length)

    def write_bytes(self, address, data):
        self._chip.select(address)
        if data:
            self._chip.write(data[0], data[1:])

    def read_i2c_block_data(self, address, command, length):
        self._chip.select(address)
        return self._chip.read(command[0], length)


smbus = SimpleNamespace(SMBus=SMBus)
