using System.Linq;
using Antmicro.Renode.Core;
using Antmicro.Renode.Peripherals.Bus;

namespace Antmicro.Renode.Peripherals.Arbusto
{
    // The flash controller of an nRF52, which Renode lacks. It erases pages, and is never busy.
    // Writes go straight to the memory.
    public class Nvmc : IDoubleWordPeripheral, IKnownSize
    {
        const long Ready = 0x400, Config = 0x504, ErasePage = 0x508, CacheConfig = 0x540;
        const uint EraseEnabled = 2;
        const int PageBytes = 4096;

        readonly IMachine machine;
        uint config, cacheConfig;

        public Nvmc(IMachine machine) => this.machine = machine;

        public long Size => 0x1000;

        public void Reset() => config = cacheConfig = 0;

        public uint ReadDoubleWord(long offset) =>
            offset switch { Ready => 1, Config => config, CacheConfig => cacheConfig, _ => 0 };

        public void WriteDoubleWord(long offset, uint value)
        {
            if (offset == Config) config = value;
            if (offset == CacheConfig) cacheConfig = value;
            if (offset == ErasePage && config == EraseEnabled && value % PageBytes == 0)
                machine.SystemBus.WriteBytes(Enumerable.Repeat((byte)0xff, PageBytes).ToArray(), value);
        }
    }
}
