"""The self-test design, which needs the fabric alone, and the PC's side of its UART."""
