package io.verbs4j.systems;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.handler.codec.dns.DatagramDnsQuery;
import io.netty.handler.codec.dns.DatagramDnsQueryDecoder;
import io.netty.handler.codec.dns.DatagramDnsResponse;
import io.netty.handler.codec.dns.DatagramDnsResponseEncoder;
import io.netty.handler.codec.dns.DefaultDnsRawRecord;
import io.netty.handler.codec.dns.DnsRecord;
import io.netty.handler.codec.dns.DnsRecordType;
import io.netty.handler.codec.dns.DnsSection;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.dns.AddressResolverOptions;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import java.util.Arrays;
import java.util.Random;

/** Serves DNS and HTTP if it has an argument, and else fetches a body from a name that only this DNS server knows. */
public final class Http {
    private static final String LOOPBACK = "127.0.0.1";
    private static final int DNS_PORT = 5353;
    private static final int HTTP_PORT = 8080;

    private Http() {}

    public static void main(String[] arguments) throws InterruptedException {
        byte[] body = new byte[10_000_000];
        new Random(0).nextBytes(body);
        Vertx vertx = Vertx.vertx(new VertxOptions()
                .setAddressResolverOptions(new AddressResolverOptions().addServer(LOOPBACK + ":" + DNS_PORT)));
        if (arguments.length > 0) {
            new Bootstrap()
                    .group(new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory()))
                    .channel(NioDatagramChannel.class)
                    .handler(new DatagramDnsResponseEncoder())
                    .bind(LOOPBACK, DNS_PORT)
                    .sync()
                    .channel()
                    .pipeline()
                    .addLast(new DatagramDnsQueryDecoder(), new Answers());
            vertx.createHttpServer()
                    .requestHandler(request -> request.response().end(Buffer.buffer(body)))
                    .listen(HTTP_PORT, LOOPBACK)
                    .await();
            System.out.println("Serving");
            return;
        }
        Buffer fetched = vertx.createHttpClient()
                .request(HttpMethod.GET, HTTP_PORT, "store.test", "/")
                .compose(request -> request.send().compose(HttpClientResponse::body))
                .await();
        System.out.println("The body is " + (Arrays.equals(fetched.getBytes(), body) ? "whole." : "wrong."));
        vertx.close().await();
    }

    /** Every name has the loopback address. */
    private static final class Answers extends SimpleChannelInboundHandler<DatagramDnsQuery> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, DatagramDnsQuery query) {
            DnsRecord question = query.recordAt(DnsSection.QUESTION);
            System.out.println("Asked for " + question.name());
            DatagramDnsResponse response = new DatagramDnsResponse(query.recipient(), query.sender(), query.id())
                    .addRecord(DnsSection.QUESTION, question);
            if (question.type().equals(DnsRecordType.A)) {
                response.addRecord(
                        DnsSection.ANSWER,
                        new DefaultDnsRawRecord(
                                question.name(), DnsRecordType.A, 60, Unpooled.wrappedBuffer(new byte[] {127, 0, 0, 1
                                })));
            }
            var _ = context.writeAndFlush(response);
        }
    }
}
