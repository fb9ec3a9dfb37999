package io.verbs4j;

import io.verbs4j.internal.ffi.Errno;
import io.verbs4j.internal.ffi.NativeFunction;
import io.verbs4j.internal.ffi.NativeResult;
import io.verbs4j.internal.ffi.RawMemory;
import io.verbs4j.internal.ibverbs.ibv_device;
import io.verbs4j.internal.ibverbs.ibv_device_attr_ex;
import io.verbs4j.internal.provider.ContextOps;
import io.verbs4j.internal.provider.ThreadDomain;
import io.verbs4j.internal.runtime.Arguments;
import io.verbs4j.internal.runtime.CmBridge;
import io.verbs4j.internal.runtime.ResourceNode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * An open RDMA device, and the root of everything created from it. Thread-safe. In C this is {@code ibv_context}.
 *
 * <p>Posting and polling use the JVM's critical downcalls on devices that {@linkplain DeviceAttributes#kernelBypass()
 * bypass the kernel} and never wait in it. The system property {@code verbs4j.criticalCalls}, read when a device is opened, overrides
 * that choice: {@code always}, {@code never} or {@code auto}.
 */
public final class Device implements AutoCloseable {
    private static final String CRITICAL_CALLS = "verbs4j.criticalCalls";

    static {
        CmBridge.install(new ManagedQueuePairs());
    }

    final long context;
    final boolean criticalCalls;
    final ResourceNode resource;
    final DeviceEvents events = new DeviceEvents(this);
    final DirectPath directPath = new DirectPath(this);
    /** It is held while an SRD queue pair gets its number or gives it up. It comes after every resource's lock. */
    final Object srdNumbers = new Object();

    /** Whether the last SRD queue pair that was closed with requests outstanding never got their completions. */
    volatile boolean flushesLate;

    private final String name;
    private final DeviceAttributes attributes;
    private final AtomicInteger threadDomains = new AtomicInteger();

    /** Whether libibverbs has kept an object that it could not destroy, and so refuses to destroy its parents. */
    private volatile boolean leaking;

    private Device(String name, long context, Path sysfs) {
        this.name = name;
        this.context = context;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment answer = ibv_device_attr_ex.allocate(arena);
            Failures.check(ContextOps.queryDevice(context, answer), Failures.SEE_KERNEL_LOG);
            attributes = new DeviceAttributes(answer, context, sysfs);
        }
        criticalCalls = wantsCriticalCalls(attributes);
        resource = new ResourceNode(ResourceNode.Kind.DEVICE, null, this::destroy);
        ResourceCounts.deviceOpened();
    }

    /**
     * Lists the devices that libibverbs can use. In C this is {@code ibv_get_device_list}.
     *
     * @return their names, in the library's order; empty if there is none
     * @throws LibraryUnavailableException if libibverbs cannot be loaded
     */
    public static List<String> names() {
        try (DeviceList devices = new DeviceList()) {
            return devices.names();
        }
    }

    /**
     * Opens the first of {@link #names()}. In C this is {@code ibv_open_device}.
     *
     * @return the device, which the caller closes
     * @throws NoSuchDeviceException if there is none, with the likely reason
     */
    public static Device openFirst() {
        try (DeviceList devices = new DeviceList()) {
            if (devices.names().isEmpty()) {
                throw devices.absent("");
            }
            return open(devices, devices.names().getFirst());
        }
    }

    /**
     * Opens a device. In C this is {@code ibv_open_device}.
     *
     * @param name its name, such as {@code mlx5_0}
     * @return the device, which the caller closes
     * @throws NoSuchDeviceException if there is no such device, with the likely reason
     * @throws LibraryUnavailableException if libibverbs cannot be loaded
     */
    public static Device open(String name) {
        try (DeviceList devices = new DeviceList()) {
            return open(devices, name);
        }
    }

    private static Device open(DeviceList devices, String name) {
        long device = devices.find(name);
        Path sysfs = Path.of(RawMemory.getString(device + ibv_device.ibdev_path$offset()));
        String node = "/dev/infiniband/" + RawMemory.getString(device + ibv_device.dev_name$offset());
        long context = Failures.check(
                NativeFunction.OPEN_DEVICE.call(device),
                name + " is visible but not usable: this process must be able to read and write " + node
                        + ", and a container must be given that node.");
        try {
            return new Device(name, context, sysfs);
        } catch (RuntimeException failure) {
            NativeFunction.CLOSE_DEVICE.call(context);
            throw failure;
        }
    }

    private static boolean wantsCriticalCalls(DeviceAttributes attributes) {
        String setting = System.getProperty(CRITICAL_CALLS, "auto");
        return switch (setting) {
            case "auto" -> attributes.quirks.neverWaits();
            case "always" -> true;
            case "never" -> false;
            default ->
                throw new IllegalArgumentException(
                        CRITICAL_CALLS + " is '" + setting + "'. Set it to auto, always or never.");
        };
    }

    /** {@return the device's name} In C this is {@code ibv_get_device_name}. */
    public String name() {
        return name;
    }

    /** {@return the device's identity and limits} In C this is {@code ibv_query_device}. */
    public DeviceAttributes attributes() {
        return attributes;
    }

    /**
     * Returns one of the device's ports.
     *
     * @param number from 1 to {@link DeviceAttributes#portCount()}
     * @return the port
     */
    public Port port(int number) {
        Arguments.inRange("The port number on " + name, number, 1, attributes.portCount());
        return new Port(this, number);
    }

    /**
     * {@return a new protection domain, within which memory regions and queue pairs may be used together} In C this is
     * {@code ibv_alloc_pd}.
     */
    public ProtectionDomain createProtectionDomain() {
        return resource.get(() -> new ProtectionDomain(this));
    }

    /**
     * Creates a completion queue. It must hold every completion not yet polled: one too many fails its queue pairs. The
     * sum of the depths that you ask of those queue pairs is enough. Devices grant deeper queues than are asked for,
     * and the completion queue gets room for that. In C this is {@code ibv_create_cq}.
     *
     * @param capacity from 1 to {@link DeviceAttributes#maxCompletions()}
     * @return the queue
     */
    public CompletionQueue createCompletionQueue(int capacity) {
        return createCompletionQueue(CqOptions.ofCapacity(capacity));
    }

    /**
     * Creates a completion queue, as {@link #createCompletionQueue(int)} does. In C this is {@code ibv_create_cq}.
     *
     * @param options its capacity, and how to wait on it
     * @return the queue
     */
    public CompletionQueue createCompletionQueue(CqOptions options) {
        return resource.get(() -> new CompletionQueue(this, options, null));
    }

    /**
     * {@return a new channel, whose completion queues let a waiting thread sleep} In C this is
     * {@code ibv_create_comp_channel}.
     */
    public CompletionChannel createCompletionChannel() {
        return resource.get(() -> new CompletionChannel(this));
    }

    /**
     * Takes the oldest event that no request's completion reports, such as a port going down. The wait holds no virtual
     * thread's carrier, and closing the device ends it with {@link IllegalStateException}. In C this is
     * {@code ibv_get_async_event}.
     *
     * @param timeout how long to wait; zero only looks
     * @return the event; empty if none came in time
     * @throws VerbsException if the device has gone, and its last event has been taken
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public Optional<DeviceEvent> awaitEvent(Duration timeout) throws InterruptedException {
        return events.await(timeout);
    }

    /**
     * {@return the directory in sysfs of its Data Direct function, if it has one} That is a second PCI function, which sits beside a
     * GPU: see {@link DmaBufOption#DATA_DIRECT}. In C this is {@code mlx5dv_get_data_direct_sysfs_path}.
     */
    public Optional<Path> dataDirectFunction() {
        return resource.get(() -> GpuRegistrar.dataDirectFunctionOf(this));
    }

    /**
     * {@return whether the device was reset or removed since it was opened} Nothing on it works again, but everything can
     * be closed. In C this is {@code IBV_EVENT_DEVICE_FATAL}.
     */
    public boolean hasFailed() {
        events.collectIfAny();
        return events.deviceHasFailed();
    }

    /** {@return false once it is closed} */
    public boolean isOpen() {
        return resource.isOpen();
    }

    /** Closes everything created from this device, then the device. In C this is {@code ibv_close_device}. */
    @Override
    public void close() {
        resource.close();
    }

    /** Returns a thread domain for one queue pair, or null if it must do without. */
    @Nullable
    ThreadDomain takeThreadDomain(ProtectionDomain domain) {
        ThreadDomain taken = threadDomains.getAndIncrement() < attributes.quirks.threadDomains()
                ? ThreadDomain.tryCreate(context, domain.handle)
                : null;
        if (taken == null) {
            threadDomains.decrementAndGet();
        }
        return taken;
    }

    void free(@Nullable ThreadDomain threadDomain) {
        if (threadDomain != null) {
            threadDomain.free();
            threadDomains.addAndGet(threadDomain.isShared() ? 0 : -1);
        }
    }

    /**
     * Returns whether the kernel no longer has the object that a call was to destroy. It freed everything if the device has
     * gone, and then answers EIO. libibverbs takes that for success unless it started before {@link DeviceList} could ask.
     */
    boolean isDestroyed(NativeResult result) {
        if (result.errno() == Errno.EIO) {
            leaking = true;
            events.noteDeviceFailure();
        }
        return !result.failed() || leaking;
    }

    void checkDestroyed(NativeResult result) {
        if (!isDestroyed(result)) {
            throw Failures.of(result, "The device still uses it: see the kernel log, and close it again.");
        }
    }

    boolean isLeaking() {
        return leaking;
    }

    private void destroy() {
        events.close();
        directPath.close();
        // The context is freed whatever this returns.
        NativeFunction.CLOSE_DEVICE.call(context);
        ResourceCounts.deviceClosed();
    }

    @Override
    public String toString() {
        return name;
    }

    /**
     * {@return the address of its {@code ibv_context}, for a verb that this library lacks} <b>Using it after the close, or to
     * destroy the object, crashes the JVM.</b>
     */
    public long unsafeHandle() {
        resource.requireOpen();
        return context;
    }
}
