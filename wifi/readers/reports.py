"""802.11ac and 802.11ax compressed beamforming reports in a monitor-mode capture."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from fpnet.base.errors import FpnetError
from fpnet.wifi import angles
from fpnet.wifi.bfm import Indices, Matrices
from fpnet.wifi.readers.buffers import Buffer
from fpnet.wifi.readers.contents import OTHER_TRAFFIC, Contents, Series, band_of
from fpnet.wifi.readers.mimo_control import HE_REPORT, VHT_REPORT, Segment, parse_segment
from fpnet.wifi.readers.monitor import FCS_BYTES, MONITOR_LINKS, ActionFrame, action_frame
from fpnet.wifi.readers.pcap import packets
from fpnet.wifi.wording import counts_text

_OTHER_REPORTS = {b"\x07\x06": "802.11n reports (not read)", b"\x24\x00": "802.11be reports (not read)"}
_BAD_FCS = "with a bad checksum"
_INCOMPLETE = "segments of incomplete reports"
_CODEBOOKS = angles.SINGLE_USER + angles.MULTI_USER
_PADDING = 8  # bytes tolerated after a report


@dataclass(frozen=True)
class _Piece:
    position: int
    frame: ActionFrame
    segment: Segment


def read_reports(data: Buffer) -> Contents:
    checksums: Counter[bool] = Counter()
    contents = _read(data, checksums)
    if checksums[False] > 1 and not checksums[True]:  # several fail and none holds: the capture is anonymised
        contents = _read(data, None)
    if not contents.frames:
        link = next((packet.link for packet in packets(data, Counter())), MONITOR_LINKS[0])
        advice = "" if link in MONITOR_LINKS else f"; it was not captured in monitor mode (link type {link})"
        found = counts_text(contents.left_out) or "none"
        raise FpnetError(f"no beamforming reports and no Nexmon CSI in this pcap (packets: {found}){advice}")
    return contents


def _read(data: Buffer, checksums: Counter[bool] | None) -> Contents:
    """Each FCS that holds or fails is counted in `checksums`. Without it, none is checked."""
    joined = bytearray()  # the segmented reports, at places that follow the file's own
    contents = Contents("802.11 beamforming reports", partial(_decode, data, joined), holds_bfms=True)
    left_out = contents.left_out
    sound = _pieces(data, left_out)
    if checksums is not None:
        sound = _checked(sound, left_out, checksums)
    for pieces in _reassembled(_without_retries(sound, left_out), left_out):
        frame, control = pieces[0].frame, pieces[0].segment.control
        report = b"".join(piece.segment.payload for piece in pieces)
        # Padding between segments would shift the angles, so there the length must be exact.
        allowed = range(control.tail_bytes + _PADDING + 1) if len(pieces) == 1 else (0, control.tail_bytes)
        if _surplus(report, pieces[0].segment) not in allowed:
            left_out["reports whose length does not fit their shape"] += len(pieces)
            continue
        if len(pieces) == 1:
            start = frame.body_start + len(frame.body) - len(report)
        else:
            start = len(data) + len(joined)
            joined += report
        link, band = (frame.sender, frame.addressee), band_of(frame.carrier_mhz)
        series = Series(control.shape, control.layout, *link, control.mhz, control.plan, band)
        angles_start = start + control.shape[2]  # after the SNRs
        contents.frames[series].add(pieces[0].position, _CODEBOOKS.index(control.codebook), angles_start)
    return contents


def _pieces(data: Buffer, left_out: Counter[str]) -> Iterator[_Piece]:
    for packet in packets(data, left_out):
        frame = action_frame(packet)
        if frame is None:
            left_out[OTHER_TRAFFIC] += 1
        elif frame.body[:2] not in (VHT_REPORT, HE_REPORT):
            left_out[_OTHER_REPORTS.get(frame.body[:2], OTHER_TRAFFIC)] += 1
        elif not packet.whole:
            left_out["reports cut by the capture's snap length"] += 1
        elif frame.rejected:
            left_out[_BAD_FCS] += 1
        elif isinstance(segment := parse_segment(frame.body), str):
            left_out[segment] += 1
        else:
            yield _Piece(packet.position, frame, segment)


def _checked(pieces: Iterable[_Piece], left_out: Counter[str], checksums: Counter[bool]) -> Iterator[_Piece]:
    for piece in pieces:
        if _fails_fcs(piece):
            checksums[False] += 1
            left_out[_BAD_FCS] += 1
        else:
            checksums[True] += bool(piece.frame.fcs_ok)
            yield piece


def _fails_fcs(piece: _Piece) -> bool:
    if piece.frame.fcs_ok is not None:
        return not piece.frame.fcs_ok
    # An FCS that is neither announced nor right shows only as four bytes too many.
    segment = piece.segment
    surplus = _surplus(segment.payload, segment) - FCS_BYTES
    return surplus in (0, segment.control.tail_bytes) and any(segment.payload[-FCS_BYTES:])


def _surplus(report: bytes, segment: Segment) -> int:
    """Bytes after the angles."""
    return len(report) - segment.control.shape[2] - segment.control.angle_bytes


def _without_retries(pieces: Iterable[_Piece], left_out: Counter[str]) -> Iterator[_Piece]:
    """A retry is kept only if the monitor missed the first attempt."""
    latest: dict[tuple[str, str, int], tuple[bytes, bytes]] = {}
    for piece in pieces:
        frame = piece.frame
        key, content = (frame.sender, frame.addressee, piece.segment.remaining), (frame.sequence, frame.body)
        if frame.retry and latest.get(key) == content:
            left_out["repeated by a retry"] += 1
        else:
            latest[key] = content
            yield piece


def _reassembled(pieces: Iterable[_Piece], left_out: Counter[str]) -> Iterator[list[_Piece]]:
    """Each report's segments in order. After the first they may arrive in any order, when polled again."""
    waiting: dict[tuple[str, str], list[_Piece]] = {}
    for piece in pieces:
        link, segment = (piece.frame.sender, piece.frame.addressee), piece.segment
        earlier = waiting.pop(link, [])
        if segment.first:
            left_out.update([_INCOMPLETE] * len(earlier))
            report = [piece]
        elif earlier and _continues(earlier, segment):
            report = [*earlier, piece]
        else:
            left_out[_INCOMPLETE] += len(earlier) + 1
            continue
        if len(report) > report[0].segment.remaining:
            yield sorted(report, key=lambda piece: -piece.segment.remaining)
        else:
            waiting[link] = report
    left_out.update(_INCOMPLETE for report in waiting.values() for _ in report)


def _continues(earlier: list[_Piece], segment: Segment) -> bool:
    head = earlier[0].segment
    missing = set(range(head.remaining)) - {piece.segment.remaining for piece in earlier}
    return segment.control == head.control and segment.remaining in missing


def _decode(data: Buffer, joined: bytearray, series: Series, rows: Indices) -> Matrices:
    tones, antennas, columns = series.shape
    v = np.empty((len(rows), *series.shape), np.complex64)
    codebooks, starts = rows.T
    for number in np.unique(codebooks):
        codebook, chosen = _CODEBOOKS[number], codebooks == number
        widths = angles.angle_widths(antennas, columns, codebook)
        size = (tones * sum(widths) + 7) // 8
        places = [
            (data, at) if at < len(data) else (joined, at - len(data)) for at in starts[chosen].tolist()
        ]
        packed = np.array([np.frombuffer(source, np.uint8, size, at) for source, at in places])
        v[chosen] = angles.decode(angles.unpack(packed, tones, widths), antennas, columns, codebook)
    return v
